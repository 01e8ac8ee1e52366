"""BCB offers files, and a real HTTP receiver takes their callbacks."""

import random
import threading
import time
from collections import Counter, defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from standardwebhooks import Webhook, WebhookVerificationError

from backoffice import content
from backoffice.models import Event
from inbound.choices import choose
from inbound.models import CONTENT, InboundFile, ProcessedProtocol, Status
from retries.endpoints import save_endpoint
from retries.models import Endpoint, ItemType

MIB = 1024 * 1024


class Callback(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        body = self.rfile.read(length := int(self.headers["Content-Length"]))
        if len(body) == length:  # or its sender was killed
            self.send_response(self.server.take(body, dict(self.headers)))
            self.send_header("Content-Length", "0")
            self.end_headers()

    def log_message(self, *arguments):
        pass


class Receiver(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, plan):
        super().__init__(("127.0.0.1", 0), Callback)
        self.taken, self.forged = defaultdict(set), []
        self._plan, self._random = plan, random.Random(plan.seed)
        endpoint = Endpoint(name="receiver", kind=ItemType.CALLBACK, url=f"http://127.0.0.1:{self.server_port}/")
        self._webhook = Webhook(save_endpoint(endpoint=endpoint, by="administrator"))
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def take(self, body, headers):
        try:
            data = self._webhook.verify(body, headers)["data"]
        except WebhookVerificationError as error:
            self.forged.append(str(error))
            return 401
        if self._random.random() < self._plan.fault_share:
            return 500
        self.taken[data["protocol"]].add((headers["webhook-id"], data["checksum"]))
        return 204

    def handle_error(self, request, client_address):
        """Killed workers reset their connections. Any other error shows as a file that was not handed on."""


class Receiving:
    def __init__(self, plan, sim, accounts, stack):
        self._plan, self._sim, self._random = plan, sim, random.Random(plan.seed)
        self._institutions = [account.institution_id for account in accounts]
        self._receiver = stack.enter_context(Receiver(plan))
        stack.callback(self._receiver.shutdown)
        for account in accounts:
            choose(account=account, everything=True, hand_on_earlier=True, by="operator")

    def offer(self):
        """Half come at once, with a shared timestamp across the end of a page. The rest trickle in."""
        left = self._plan.inbound // 2
        if burst := self._plan.inbound - left:
            self._sim.generate_inbound(self._institutions[0], count=burst, per_timestamp=7)
        while left:
            large = self._random.random() < 0.2
            count = min(left, 1 if large else self._random.randint(1, 30))
            size = self._random.randint(2 * MIB, 12 * MIB) if large else self._random.randint(1, 20_000)
            self._sim.generate_inbound(self._random.choice(self._institutions), count=count, size=size)
            left -= count
            time.sleep(self._plan.submit_seconds * count * 2 / self._plan.inbound)

    def waiting(self):
        return len(self._offered().keys() - set(self._receiver.taken))

    def judge(self):
        """The responses to rejected files count too."""
        offered, taken = self._offered(), self._receiver.taken
        files = {file.protocol: file for file in InboundFile.objects.filter(status=Status.RECEIVED)}
        stored = files.keys() & set(ProcessedProtocol.objects.values_list("pk", flat=True))
        times = Counter(Event.objects.filter(kind="file.received").values_list("subject", flat=True))
        strays = {path for path in content.root(CONTENT).rglob("*") if path.is_file()}
        strays -= {file.path for file in InboundFile.objects.all()}
        return {
            "inbound not stored": sorted(offered.keys() - stored),
            "inbound stored twice": [p for p, file in files.items() if times[file.pk] != 1] + list(map(str, strays)),
            "inbound with wrong bytes": [p for p, file in files.items() if content.checksum(file.path) != offered[p]],
            # A repeat is allowed, under the same id.
            "inbound not handed on": [p for p, sha in offered.items() if [s for _, s in taken.get(p, ())] != [sha]],
            "bad signatures": self._receiver.forged,
        }

    def _offered(self):
        entries = self._sim.ledger()["protocols"]
        return {each["protocol"]: each["sha256"] for each in entries if each["direction"] == "inbound"}
