import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import backoffice.models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("staws", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="HourTotal",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("status", models.TextField()),
                ("files", models.BigIntegerField()),
                ("bytes", models.BigIntegerField()),
                ("folded", models.BooleanField(null=True)),
                ("hour", models.IntegerField()),
            ],
            options={
                "db_table": "outbound_hour_totals",
                "default_permissions": [],
                "constraints": [
                    models.UniqueConstraint(fields=("hour", "status", "folded"), name="outbound_hour_totals_key")
                ],
            },
        ),
        migrations.CreateModel(
            name="Line",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("file_type", models.TextField()),
                ("last_ticket", models.BigIntegerField(default=0)),
                ("checked_at", models.DateTimeField(null=True)),
                ("rejoins", models.BigIntegerField(default=0)),
                ("institution", models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, to="staws.institution")),
            ],
            options={
                "db_table": "outbound_lines",
                "default_permissions": [],
            },
        ),
        migrations.CreateModel(
            name="OutboundFile",
            fields=[
                ("lease_token", models.CharField(db_default="", default="", editable=False, max_length=32)),
                ("lease_expires_at", models.DateTimeField(editable=False, null=True)),
                ("suspect", models.BooleanField(db_default=False, default=False, editable=False)),
                (
                    "id",
                    models.TextField(
                        default=backoffice.models.new_id, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("protocol", models.TextField(blank=True, default="", verbose_name="protocol")),
                ("file_name", models.TextField(verbose_name="name")),
                ("file_type", models.TextField(verbose_name="type")),
                ("file_size", models.BigIntegerField(verbose_name="size")),
                ("checksum", models.TextField(verbose_name="SHA-256")),
                ("source_system", models.TextField(blank=True, verbose_name="system")),
                (
                    "status",
                    models.TextField(
                        choices=[
                            ("pending", "Pending"),
                            ("uploading", "Uploading"),
                            ("retrying", "Retrying"),
                            ("uploaded", "Uploaded"),
                            ("processing", "Processing"),
                            ("completed", "Completed"),
                            ("failed", "Failed"),
                            ("paused", "Paused"),
                            ("cancelled", "Cancelled"),
                        ],
                        db_default="pending",
                        default="pending",
                        verbose_name="status",
                    ),
                ),
                ("sta_state", models.JSONField(blank=True, null=True, verbose_name="state at STA")),
                ("retry_count", models.IntegerField(db_default=0, default=0, verbose_name="failed attempts")),
                ("last_error", models.TextField(blank=True, default="", null=True, verbose_name="last error")),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, verbose_name="submitted")),
                ("updated_at", models.DateTimeField(default=django.utils.timezone.now, verbose_name="updated")),
                ("completed_at", models.DateTimeField(blank=True, null=True, verbose_name="finished")),
                ("name_key", models.TextField(blank=True, db_default="", default="")),
                ("note", models.TextField(blank=True, db_default="", default="", verbose_name="note")),
                ("recipients", models.JSONField(blank=True, null=True, verbose_name="recipients")),
                ("submitted_by", models.TextField(blank=True, db_default="", default="", verbose_name="submitted by")),
                ("has_content", models.BooleanField(db_default=False, default=False)),
                ("source_checksum", models.TextField(null=True)),
                ("allow_duplicate", models.BooleanField(db_default=False, default=False)),
                ("submission_key", models.TextField(null=True)),
                ("corrects", models.TextField(null=True, verbose_name="corrects")),
                ("period", models.TextField(blank=True, db_default="", default="", verbose_name="reference period")),
                ("filing", models.TextField(null=True)),
                ("part", models.PositiveIntegerField(null=True)),
                ("parts", models.PositiveIntegerField(null=True)),
                ("needs_approval", models.BooleanField(db_default=False, default=False)),
                ("approved_by", models.TextField(blank=True, db_default="", default="", verbose_name="approved by")),
                ("ticket", models.BigIntegerField(null=True)),
                ("held_back", models.BooleanField(db_default=False, default=False)),
                ("bytes_sent", models.BigIntegerField(db_default=0, default=0)),
                ("protocol_at", models.DateTimeField(null=True)),
                ("protocol_open", models.BooleanField(db_default=False, default=False)),
                ("transmitted_at", models.DateTimeField(null=True, verbose_name="received by STA")),
                ("follow_at", models.DateTimeField(null=True)),
                ("error", models.JSONField(null=True)),
                (
                    "cause",
                    models.TextField(
                        blank=True,
                        choices=[
                            ("rejected", "Rejected by BCB"),
                            ("inconsistent", "Wrong hash, size or format at STA"),
                            ("cancelled_at_sta", "Protocol cancelled at STA"),
                            ("refused", "Refused by STA"),
                            ("attempts", "Out of attempts"),
                            ("content", "Stored content missing or changed"),
                            ("discarded", "Retry discarded"),
                        ],
                        db_default="",
                        default="",
                        verbose_name="cause",
                    ),
                ),
                ("dismissed", models.BooleanField(db_default=False, default=False)),
                ("stop_request", models.TextField(blank=True, db_default="", default="")),
                ("attached_protocol", models.TextField(blank=True, db_default="", default="")),
                ("request", models.JSONField(null=True)),
                ("lookalikes", models.JSONField(null=True)),
                (
                    "account",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        to="staws.account",
                        verbose_name="account",
                    ),
                ),
                (
                    "line",
                    models.ForeignKey(
                        db_index=False, null=True, on_delete=django.db.models.deletion.PROTECT, to="outbound.line"
                    ),
                ),
            ],
            options={
                "verbose_name": "outbound file",
                "verbose_name_plural": "outbound files",
                "db_table": "outbound_files",
                "permissions": [
                    ("pause_outboundfile", "Can pause files"),
                    ("cancel_outboundfile", "Can cancel files"),
                    ("requeue_outboundfile", "Can requeue files"),
                    ("dismiss_outboundfile", "Can dismiss failed files"),
                    ("clear_outboundfile", "Can clear files"),
                    ("attach_outboundfile", "Can attach a protocol filed by hand"),
                    ("approve_outboundfile", "Can approve files"),
                    ("download_outboundfile", "Can read the content of files"),
                ],
                "default_permissions": ["view", "add"],
            },
        ),
        migrations.CreateModel(
            name="FormerProtocol",
            fields=[
                ("protocol", models.TextField(primary_key=True, serialize=False)),
                ("follow_at", models.DateTimeField(db_index=True, null=True)),
                (
                    "file",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="former_protocols",
                        to="outbound.outboundfile",
                    ),
                ),
            ],
            options={
                "db_table": "outbound_former_protocols",
                "default_permissions": [],
            },
        ),
        migrations.CreateModel(
            name="Total",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("status", models.TextField()),
                ("files", models.BigIntegerField()),
                ("bytes", models.BigIntegerField()),
                ("folded", models.BooleanField(null=True)),
                ("file_type", models.TextField()),
                ("cause", models.TextField()),
                ("dismissed", models.BooleanField()),
            ],
            options={
                "db_table": "outbound_totals",
                "default_permissions": [],
                "constraints": [
                    models.UniqueConstraint(
                        fields=("status", "file_type", "cause", "dismissed", "folded"), name="outbound_totals_key"
                    )
                ],
            },
        ),
        migrations.AddConstraint(
            model_name="line",
            constraint=models.UniqueConstraint(fields=("institution", "file_type"), name="outbound_lines_one_each"),
        ),
        migrations.AddIndex(
            model_name="outboundfile",
            index=models.Index(fields=["protocol"], name="idx_outbound_files_protocol"),
        ),
        migrations.AddIndex(
            model_name="outboundfile",
            index=models.Index(fields=["status", "created_at", "id", "dismissed"], name="idx_outbound_files_status"),
        ),
        migrations.AddIndex(
            model_name="outboundfile",
            index=models.Index(fields=["source_system", "created_at", "id"], name="idx_outbound_files_source_syst"),
        ),
        migrations.AddIndex(
            model_name="outboundfile",
            index=models.Index(fields=["created_at", "id"], name="idx_outbound_files_created_at"),
        ),
        migrations.AddIndex(
            model_name="outboundfile",
            index=models.Index(fields=["file_type", "created_at", "id"], name="outbound_files_type"),
        ),
        migrations.AddIndex(
            model_name="outboundfile",
            index=models.Index(fields=["account", "created_at", "id"], name="outbound_files_account"),
        ),
        migrations.AddIndex(
            model_name="outboundfile",
            index=models.Index(fields=["period", "created_at", "id"], name="outbound_files_period"),
        ),
        migrations.AddIndex(
            model_name="outboundfile",
            index=models.Index(fields=["status", "file_type", "created_at", "id"], name="outbound_files_status_type"),
        ),
        migrations.AddIndex(
            model_name="outboundfile",
            index=models.Index(
                fields=["status", "source_system", "created_at", "id"], name="outbound_files_status_system"
            ),
        ),
        migrations.AddIndex(
            model_name="outboundfile",
            index=models.Index(fields=["status", "account", "created_at", "id"], name="outbound_files_status_account"),
        ),
        migrations.AddIndex(
            model_name="outboundfile",
            index=models.Index(
                condition=models.Q(("status", "failed")),
                fields=["cause", "status", "created_at", "id", "dismissed"],
                name="outbound_files_cause",
            ),
        ),
        migrations.AddIndex(
            model_name="outboundfile",
            index=models.Index(
                condition=models.Q(("status", "failed")),
                fields=["cause", "file_type", "status", "created_at", "id", "dismissed"],
                name="outbound_files_cause_type",
            ),
        ),
        migrations.AddIndex(
            model_name="outboundfile",
            index=models.Index(
                condition=models.Q(("dismissed", True)),
                fields=["status", "created_at", "id"],
                name="outbound_files_dismissed",
            ),
        ),
        migrations.AddIndex(
            model_name="outboundfile",
            index=models.Index(
                condition=models.Q(("ticket__isnull", False)),
                fields=["status", "approved_by", "created_at", "id", "needs_approval", "file_type", "ticket"],
                name="outbound_files_approval",
            ),
        ),
        migrations.AddIndex(
            model_name="outboundfile",
            index=models.Index(
                condition=models.Q(("completed_at", None)),
                fields=["status", "transmitted_at", "created_at"],
                name="outbound_files_unfinished",
            ),
        ),
        migrations.AddIndex(
            model_name="outboundfile",
            index=models.Index(fields=["checksum"], name="outbound_files_checksum"),
        ),
        migrations.AddIndex(
            model_name="outboundfile",
            index=models.Index(fields=["name_key"], name="outbound_files_name"),
        ),
        migrations.AddIndex(
            model_name="outboundfile",
            index=models.Index(
                condition=models.Q(("ticket__isnull", False)),
                fields=["line", "ticket", "id"],
                name="outbound_files_line",
            ),
        ),
        migrations.AddIndex(
            model_name="outboundfile",
            index=models.Index(
                condition=models.Q(("lease_expires_at__isnull", False)),
                fields=["lease_expires_at"],
                name="outbound_files_leased",
            ),
        ),
        migrations.AddIndex(
            model_name="outboundfile",
            index=models.Index(
                condition=models.Q(("follow_at__isnull", False)), fields=["follow_at"], name="outbound_files_follow"
            ),
        ),
        migrations.AddIndex(
            model_name="outboundfile",
            index=models.Index(
                condition=models.Q(("source_checksum__isnull", False)),
                fields=["source_checksum"],
                name="outbound_files_source",
            ),
        ),
        migrations.AddIndex(
            model_name="outboundfile",
            index=models.Index(
                condition=models.Q(("corrects__isnull", False)), fields=["corrects"], name="outbound_files_corrects"
            ),
        ),
        migrations.AddIndex(
            model_name="outboundfile",
            index=models.Index(
                condition=models.Q(("filing__isnull", False)), fields=["filing"], name="outbound_files_filing"
            ),
        ),
        migrations.AddConstraint(
            model_name="outboundfile",
            constraint=models.UniqueConstraint(
                condition=models.Q(("protocol", ""), _negated=True),
                fields=("protocol",),
                name="outbound_files_one_protocol",
            ),
        ),
        migrations.AddConstraint(
            model_name="outboundfile",
            constraint=models.UniqueConstraint(
                condition=models.Q(("submission_key__isnull", False)),
                fields=("submission_key",),
                name="outbound_files_one_key",
            ),
        ),
        migrations.AddConstraint(
            model_name="outboundfile",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    (
                        "status__in",
                        [
                            "pending",
                            "uploading",
                            "retrying",
                            "uploaded",
                            "processing",
                            "completed",
                            "failed",
                            "paused",
                            "cancelled",
                        ],
                    )
                ),
                name="outbound_files_known_status",
            ),
        ),
        migrations.AddConstraint(
            model_name="outboundfile",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("completed_at", None), ("status__in", ("completed", "failed", "cancelled")), _connector="OR"
                ),
                name="outbound_files_finish_time",
            ),
        ),
    ]
