from django.db import models


class Tally(models.Model):
    """A running total that only the database's triggers write. Read one through `outbound.totals`."""

    status = models.TextField()
    files = models.BigIntegerField()
    bytes = models.BigIntegerField()
    # NULL on a change that is yet to be added to the total. NULLs never collide, so writers never wait for each other.
    folded = models.BooleanField(null=True)

    class Meta:
        abstract = True


class Total(Tally):
    """All files ever, by kind. It has no time, and HourTotal has no type, so that neither grows with the files."""

    file_type = models.TextField()
    cause = models.TextField()
    dismissed = models.BooleanField()

    class Meta:
        db_table = "outbound_totals"
        default_permissions = []
        constraints = [
            models.UniqueConstraint(
                fields=["status", "file_type", "cause", "dismissed", "folded"], name="outbound_totals_key"
            )
        ]


class HourTotal(Tally):
    hour = models.IntegerField()  # in which the files were submitted, counted from 1970 in UTC

    class Meta:
        db_table = "outbound_hour_totals"
        default_permissions = []
        constraints = [models.UniqueConstraint(fields=["hour", "status", "folded"], name="outbound_hour_totals_key")]
