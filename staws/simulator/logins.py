"""Sisbacen users: logging in, and the two password calls."""

import base64
import re
import threading
from dataclasses import dataclass

from .clock import Clock
from .exchange import Exchange
from .messages import Refusal, Reply, html_page, leaf, node, texts
from .options import Options

PASSWORD_RULES = {
    "any": (r"\S{6,}", "ao menos 6 caracteres, sem espaços"),
    "nine_mixed": (
        r"(?=.*[A-Z])(?=.*[a-z])(?=.*[0-9])(?=.*[^A-Za-z0-9])\S{9,}",
        "ao menos 9 caracteres, com maiúscula, minúscula, número e símbolo",
    ),
    "six_to_eight": (r"[A-Za-z0-9]{6,8}", "de 6 a 8 letras ou números"),
}


@dataclass
class Login:
    password: str
    changed_at: float
    failures: int = 0
    locked: bool = False


class Logins:
    def __init__(self, options: Options, clock: Clock) -> None:
        self.options = options
        self.clock = clock
        self.users: dict[str, Login] = {}
        self.refused = 0
        self._lock = threading.Lock()

    def add(self, user: str, password: str) -> None:
        if not re.fullmatch(r"[0-9A-Za-z]{9}\.[^\s:]+", user):
            raise ValueError("A user is 5 characters of institution, 4 of branch, a dot and a name: 123450001.name.")
        self.users[user] = Login(password, self.clock.now())

    def authenticate(self, exchange: Exchange, *, for_password: bool) -> str:
        scheme, _, token = exchange.headers.get("authorization", "").partition(" ")
        try:
            user, _, password = base64.b64decode(token).decode("latin-1").partition(":")
        except ValueError:
            user = password = ""
        with self._lock:
            login = self.users.get(user) if scheme.lower() == "basic" else None
            if login and login.locked:
                raise self._refusal(401, "Usuário bloqueado")
            if not login or password != login.password:
                if login:
                    login.failures += 1
                    login.locked = 0 < self.options.lock_after <= login.failures
                raise self._refusal(401, "Usuário ou senha inválidos")
            login.failures = 0
            if self._days_left(login) < 0 and not (for_password and self.options.change_expired_password):
                raise self._refusal(self.options.expired_password, "Senha vencida")
        return user

    def expiry(self, exchange: Exchange) -> Reply:
        days = max(0, self._days_left(self.users[exchange.user]))
        return Reply(200, node("Resultado", leaf("DiasVencimentoSenha", days)))

    def change_password(self, exchange: Exchange) -> Reply:
        given = texts(exchange.parameters(), ("Senha", "NovaSenha", "ConfirmacaoNovaSenha"))
        pattern, rule = PASSWORD_RULES[self.options.password_rule]
        with self._lock:
            if given["Senha"] != self.users[exchange.user].password:
                raise Refusal(400, "A senha atual não confere")
            if given["NovaSenha"] != given["ConfirmacaoNovaSenha"]:
                raise Refusal(400, "A confirmação difere da nova senha")
            if given["NovaSenha"] == given["Senha"]:
                raise Refusal(400, "A nova senha deve ser diferente da atual")
            if not re.fullmatch(pattern, given["NovaSenha"]):
                raise Refusal(400, f"A nova senha deve ter {rule}")
            self.add(exchange.user, given["NovaSenha"])
        return Reply(204)

    def _days_left(self, login: Login) -> int:
        return self.options.password_days - int((self.clock.now() - login.changed_at) / 86_400)

    def _refusal(self, status: int, reason: str) -> Refusal:
        self.refused += 1
        body = self.options.unauthorized_body if status == 401 else "xml"
        refusal = Refusal(status, reason if body == "xml" else "")
        if body == "html":
            refusal.reply = html_page(401, "Unauthorized")
        if status == 401:
            refusal.reply.headers["WWW-Authenticate"] = 'Basic realm="STA"'
        return refusal
