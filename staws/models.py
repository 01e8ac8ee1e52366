from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _


class Installation(models.Model):
    """One row, made with the first account."""

    environment = models.CharField(max_length=20)

    class Meta:
        db_table = "installation"
        default_permissions = []


class Institution(models.Model):
    """STA's limits go by institution, and this row is the lock under which they are counted."""

    code = models.CharField(max_length=5, primary_key=True)

    class Meta:
        db_table = "institutions"
        default_permissions = []

    def __str__(self) -> str:
        return self.code


class Pausable(models.Model):
    paused_at = models.DateTimeField(_("paused"), null=True, editable=False)
    paused_by = models.CharField(_("paused by"), max_length=200, blank=True, editable=False)
    pause_reason = models.TextField(_("reason for the pause"), blank=True, editable=False)
    # Work stood still until then, so someone may have filed by hand.
    resumed_at = models.DateTimeField(null=True, editable=False)

    class Meta:
        abstract = True


class Account(Pausable):
    """A Sisbacen login."""

    class State(models.TextChoices):
        ACTIVE = "active", _("Active")
        UNTESTED = "untested", _("Login not yet tested")
        WAITING = "waiting", _("Waiting for STA")
        ROTATING = "rotating", _("Changing its password")
        HALTED = "halted", _("Halted")
        PAUSED = "paused", _("Paused")

    name = models.CharField(_("name"), max_length=60, unique=True)
    user = models.CharField(_("Sisbacen user"), max_length=80, unique=True)
    institution = models.ForeignKey(Institution, models.PROTECT, verbose_name=_("institution"), editable=False)
    encrypted_password = models.TextField(editable=False)
    created_at = models.DateTimeField(_("added"), default=timezone.now, editable=False)
    halted_at = models.DateTimeField(_("halted"), null=True, editable=False)
    down_since = models.DateTimeField(_("out of reach since"), null=True, editable=False)
    trouble = models.JSONField(null=True, editable=False)  # a phrase: why it is halted or out of reach
    proved_at = models.DateTimeField(_("login last worked"), null=True, editable=False)
    probe_at = models.DateTimeField(null=True, editable=False)  # no probe starts before then
    password_expires_on = models.DateField(_("password expires"), null=True, editable=False)
    password_checked_at = models.DateTimeField(null=True, editable=False)
    # While a change of password is in doubt, the account makes no other request. See `staws.passwords`.
    encrypted_next_password = models.TextField(blank=True, editable=False)
    rotation_due_at = models.DateTimeField(null=True, editable=False)

    class Meta:
        db_table = "accounts"
        verbose_name = _("account")
        verbose_name_plural = _("accounts")
        ordering = ["name"]
        default_permissions = ["view", "add", "change"]
        permissions = [("pause_account", "Can pause and resume accounts")]

    def __str__(self) -> str:
        return self.name

    @property
    def state(self) -> State:
        if self.halted_at:
            return self.State.HALTED
        if self.encrypted_next_password:
            return self.State.ROTATING
        if self.paused_at:
            return self.State.PAUSED
        if self.down_since:
            return self.State.WAITING
        return self.State.ACTIVE if self.proved_at else self.State.UNTESTED


class FileType(Pausable):
    """Policy for a type. A type with no row works with these defaults."""

    class FinalState(models.IntegerChoices):
        RECEIVED = 20, _("20: received at BCB")
        DELIVERED = 25, _("25: handed to the business system")

    name = models.CharField(_("name"), max_length=20, primary_key=True)
    code = models.CharField(_("document code"), max_length=20, blank=True)
    system = models.CharField(_("BCB system"), max_length=3, blank=True)
    description = models.CharField(_("description"), max_length=200, blank=True)
    ordered = models.BooleanField(_("send in the order submitted"), default=True)
    compress = models.BooleanField(_("compress as ZIP"), default=False)
    needs_approval = models.BooleanField(_("needs approval by a second person"), default=False)
    final_state = models.PositiveSmallIntegerField(
        _("final state"),
        choices=FinalState,
        null=True,
        blank=True,
        help_text=_("Only for a type that never gets a verdict: the state at which it counts as completed."),
    )

    class Meta:
        db_table = "file_types"
        verbose_name = _("file type")
        verbose_name_plural = _("file types")
        ordering = ["name"]
        default_permissions = ["view", "add", "change"]
        permissions = [("pause_filetype", "Can pause and resume file types")]
        constraints = [models.UniqueConstraint(fields=["code"], condition=~Q(code=""), name="file_types_code")]

    def __str__(self) -> str:
        return self.name


class SlotShare(models.Model):
    """The transfer slots that one run holds and wants. See `staws.slots`."""

    holder = models.CharField(max_length=32, primary_key=True)
    institution = models.ForeignKey(Institution, models.CASCADE)
    held = models.PositiveSmallIntegerField()
    wanted = models.PositiveSmallIntegerField()
    served_at = models.DateTimeField()
    expires_at = models.DateTimeField()

    class Meta:
        db_table = "slot_shares"
        default_permissions = []


class SpentQuery(models.Model):
    """A query within the sliding window. See `staws.budget`."""

    institution = models.ForeignKey(Institution, models.CASCADE)
    purpose = models.CharField(max_length=10)
    at = models.DateTimeField()

    class Meta:
        db_table = "spent_queries"
        default_permissions = []
