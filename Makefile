# Needs only Python and make: where uv is missing, it is installed into .tools.
UV := $(or $(shell command -v uv),.tools/bin/uv)
RUN := $(UV) run --locked
export UV_SYSTEM_CERTS := true
# The tests and benchmarks start many processes, and each would otherwise compile every module again.
export UV_COMPILE_BYTECODE := 1
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint chaos bench messages

demo: | $(UV)
	$(RUN) --no-dev python manage.py demo $(ARGS)

test: | $(UV)
	$(RUN) python -m tests.everywhere $(ARGS)

lint: export STA_DATA_DIR := .tools/lint-data
lint: | $(UV)
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy
	$(RUN) lint-imports
	$(RUN) python manage.py makemigrations --check --dry-run

chaos: | $(UV)
	$(RUN) python -m tests.chaos $(ARGS)

bench: | $(UV)
	$(RUN) python -m benchmarks $(ARGS)

# Needs GNU gettext. The compiled catalogue is committed, so nothing else does.
messages: CATALOGUE := sta_connector/locale/pt_BR/LC_MESSAGES/django
messages: export STA_DATA_DIR := .tools/lint-data
messages: | $(UV)
	$(RUN) python manage.py makemessages
	msgfmt --check-format --statistics --output-file=$(CATALOGUE).mo $(CATALOGUE).po

.tools/bin/uv:
	python3 -m venv .tools
	.tools/bin/pip install --quiet uv
