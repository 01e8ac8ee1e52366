import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("staws", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="SpecialDay",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("day", models.DateField(unique=True, verbose_name="day")),
                ("business", models.BooleanField(verbose_name="business day")),
                ("reason", models.TextField(verbose_name="reason")),
            ],
            options={
                "verbose_name": "holiday",
                "verbose_name_plural": "holidays",
                "db_table": "special_days",
                "default_permissions": ["view", "change"],
            },
        ),
        migrations.CreateModel(
            name="Deadline",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=80, verbose_name="name")),
                ("file_type", models.CharField(max_length=20, verbose_name="type")),
                (
                    "schedule",
                    models.CharField(
                        choices=[
                            ("daily", "Each business day"),
                            ("day", "Day N of the month"),
                            ("business_day", "Nth business day of the month"),
                            ("last_business_day", "Last business day of the month"),
                        ],
                        max_length=20,
                        verbose_name="rule",
                    ),
                ),
                ("number", models.PositiveSmallIntegerField(null=True)),
                (
                    "shift",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("earlier", "Moves to the business day before"),
                            ("later", "Moves to the business day after"),
                            ("stays", "Stays on that day"),
                        ],
                        max_length=10,
                        verbose_name="on a weekend or holiday",
                    ),
                ),
                ("months", models.JSONField(default=list)),
                ("lag", models.PositiveSmallIntegerField()),
                ("time", models.TimeField()),
                ("warn_hours", models.PositiveSmallIntegerField(verbose_name="hours of warning")),
                ("by_submission", models.BooleanField(default=False, verbose_name="goes by submission date")),
                ("starts_on", models.DateField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, verbose_name="added")),
                ("ended_at", models.DateTimeField(null=True, verbose_name="ended")),
                ("planned_until", models.DateField()),
                (
                    "account",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, to="staws.account", verbose_name="account"
                    ),
                ),
            ],
            options={
                "verbose_name": "deadline",
                "verbose_name_plural": "deadlines",
                "db_table": "deadlines",
                "default_permissions": ["view", "add", "change"],
            },
        ),
        migrations.CreateModel(
            name="Occurrence",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("period", models.CharField(max_length=10, verbose_name="reference period")),
                ("due_at", models.DateTimeField(db_index=True, verbose_name="due")),
                ("warn_at", models.DateTimeField(verbose_name="warning from")),
                ("waiver", models.TextField(blank=True, verbose_name="reason for the waiver")),
                ("receipts", models.JSONField(default=list)),
                ("met_at", models.DateTimeField(null=True)),
                (
                    "deadline",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="occurrences",
                        to="deadlines.deadline",
                    ),
                ),
            ],
            options={
                "verbose_name": "occurrence",
                "verbose_name_plural": "calendar",
                "db_table": "deadline_occurrences",
                "permissions": [
                    ("waive_occurrence", "Can waive an occurrence"),
                    ("assign_occurrence", "Can say which period a file or a protocol is for"),
                ],
                "default_permissions": ["view"],
                "constraints": [
                    models.UniqueConstraint(fields=("deadline", "period"), name="deadline_occurrences_one_each")
                ],
            },
        ),
    ]
