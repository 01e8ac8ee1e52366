"""File types: the known ones, and finding one by name or by document code."""

import re

from django.db.models import Q

from backoffice.phrases import Refusal, phrase
from staws.models import FileType

# The descriptions are data that operators edit, so they are in the language of the documents themselves.
KNOWN = [
    ("ACOS010", "4010", "Balancete patrimonial analítico (Cosif)"),
    ("ACOS016", "4016", "Balanço patrimonial analítico (Cosif)"),
    ("ASCR340", "R340", "SCR, documento 3040"),
    ("ASCR326", "R326", "SCR, documento 3026"),
    ("ASCR342", "", "SCR, documento 3042"),
    ("ASCR344", "", "SCR, documento 3044"),
    ("ASCR345", "R345", "Consulta ao SCR"),
    ("ASCR346", "R346", "Resposta de consulta ao SCR"),
    ("ALIM261", "2061", "Limites operacionais (DLO)"),
    ("ALIM262", "2062", "Limites operacionais individuais (DLI)"),
    ("ARSA2030", "2030", "Risco social, ambiental e climático"),
    ("ACCS001", "", "Atualização do cadastro de clientes (CCS)"),
    ("ACCS002", "", "Resposta do CCS"),
    ("ACCS003", "", "Resposta do CCS"),
    ("AJUD301", "5301", "Ordens judiciais"),
    ("AJUD302", "5302", "Resposta a ordens judiciais"),
    ("AMES101", "6101", "Arquivo de mensagem, enviado"),
    ("AMES102", "", "Arquivo de mensagem, recebido"),
    ("APIX001", "1201", "Estatísticas do Pix"),
    ("ARQTEST", "TEST", "Teste de ponta a ponta"),
]


def add_known_types() -> None:
    rows = [FileType(name=name, code=code, system=_system(name), description=what) for name, code, what in KNOWN]
    FileType.objects.bulk_create(rows, ignore_conflicts=True)


def clean_name(text: str) -> str:
    name = "".join(text.split()).upper()
    if not re.fullmatch("[A-Z0-9][A-Z0-9_-]{0,19}", name):
        raise Refusal(phrase("“{text}” is not a file type. Give a name like ACOS010 or a code like 4010.", text=text))
    return name


def find_type(text: str) -> FileType:
    """BCB has many more types than we list, so one with no row gets an unsaved row of defaults."""
    name = clean_name(text)
    # A code wins over a row that is merely named like it, or that row would be a way round the type's policy.
    rows = sorted(FileType.objects.filter(Q(name=name) | Q(code=name)), key=lambda row: row.code != name)
    return rows[0] if rows else FileType(name=name, system=_system(name))


def _system(name: str) -> str:
    return name[1:4] if name != "ARQTEST" and re.fullmatch("A[A-Z]{3}.{3,4}", name) else ""
