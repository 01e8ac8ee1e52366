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
            name="Mailbox",
            fields=[
                (
                    "account",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        serialize=False,
                        to="staws.account",
                    ),
                ),
                ("cursor", models.DateTimeField(verbose_name="listed up to")),
                ("scan_from", models.DateTimeField(null=True)),
                ("poll_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("polled_at", models.DateTimeField(default=django.utils.timezone.now, verbose_name="last listed")),
                ("swept_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("error", models.JSONField(null=True)),
            ],
            options={
                "db_table": "inbound_mailboxes",
                "permissions": [("choose_mailbox", "Can choose what is downloaded"), ("rescan_mailbox", "Can rescan")],
                "default_permissions": [],
            },
        ),
        migrations.CreateModel(
            name="Choice",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("chosen_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("everything", models.BooleanField(default=False)),
                ("systems", models.JSONField(default=list)),
                ("file_types", models.JSONField(default=list)),
                ("hand_on_earlier", models.BooleanField(default=False)),
                ("account", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="staws.account")),
            ],
            options={
                "db_table": "inbound_choices",
                "default_permissions": [],
            },
        ),
        migrations.CreateModel(
            name="ProcessedProtocol",
            fields=[
                ("protocol", models.TextField(primary_key=True, serialize=False, verbose_name="protocol")),
                ("system", models.TextField(blank=True, verbose_name="system")),
                ("file_type", models.TextField(blank=True, null=True, verbose_name="type")),
                ("processed_at", models.DateTimeField(default=django.utils.timezone.now, verbose_name="processed")),
            ],
            options={
                "verbose_name": "processed protocol",
                "verbose_name_plural": "processed protocols",
                "db_table": "processed_protocols",
                "default_permissions": ["view"],
                "indexes": [
                    models.Index(fields=["system", "processed_at"], name="idx_processed_protocols_system"),
                    models.Index(fields=["processed_at"], name="idx_processed_protocols_proces"),
                    models.Index(fields=["file_type", "processed_at"], name="processed_protocols_type"),
                ],
            },
        ),
        migrations.CreateModel(
            name="InboundFile",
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
                ("protocol", models.TextField(unique=True, verbose_name="protocol")),
                (
                    "status",
                    models.TextField(
                        choices=[
                            ("waiting", "Waiting at STA"),
                            ("queued", "Queued"),
                            ("downloading", "Downloading"),
                            ("received", "Received"),
                            ("gone", "No longer at STA"),
                        ],
                        default="waiting",
                        verbose_name="status",
                    ),
                ),
                ("file_type", models.TextField(verbose_name="type")),
                ("system", models.TextField(verbose_name="system")),
                ("file_size", models.BigIntegerField(null=True, verbose_name="size")),
                ("checksum", models.TextField(blank=True, verbose_name="SHA-256")),
                ("available_at", models.DateTimeField(verbose_name="available since")),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now, verbose_name="listed")),
                ("updated_at", models.DateTimeField(default=django.utils.timezone.now, verbose_name="updated")),
                ("received_at", models.DateTimeField(null=True, verbose_name="received")),
                ("describe_at", models.DateTimeField(null=True)),
                ("file_name", models.TextField(blank=True, verbose_name="name")),
                ("name_key", models.TextField(blank=True)),
                ("origin", models.TextField(blank=True, verbose_name="answers protocol")),
                ("sender", models.TextField(blank=True, verbose_name="sender")),
                ("note", models.TextField(blank=True, verbose_name="note")),
                ("download_at", models.DateTimeField(null=True, verbose_name="next attempt")),
                ("ranges", models.JSONField(default=list)),
                ("bytes_received", models.BigIntegerField(default=0)),
                ("retry_count", models.IntegerField(default=0, verbose_name="failed attempts")),
                ("error", models.JSONField(null=True)),
                ("hand_on", models.BooleanField(default=True)),
                ("dismissed", models.BooleanField(default=False, verbose_name="dismissed")),
                (
                    "account",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        to="staws.account",
                        verbose_name="account",
                    ),
                ),
            ],
            options={
                "verbose_name": "inbound file",
                "verbose_name_plural": "inbound files",
                "db_table": "inbound_files",
                "permissions": [
                    ("fetch_inboundfile", "Can download files from STA, hand them on and dismiss them"),
                    ("download_inboundfile", "Can read the content of inbound files"),
                ],
                "default_permissions": ["view"],
                "indexes": [
                    models.Index(fields=["available_at", "id"], name="inbound_files_available"),
                    models.Index(fields=["status", "available_at", "id", "dismissed"], name="inbound_files_status"),
                    models.Index(fields=["file_type", "available_at", "id"], name="inbound_files_type"),
                    models.Index(fields=["system", "available_at", "id"], name="inbound_files_system"),
                    models.Index(fields=["account", "available_at", "id"], name="inbound_files_account"),
                    models.Index(
                        fields=["status", "file_type", "available_at", "id"], name="inbound_files_status_type"
                    ),
                    models.Index(fields=["status", "system", "available_at", "id"], name="inbound_files_status_system"),
                    models.Index(
                        fields=["status", "account", "available_at", "id"], name="inbound_files_status_account"
                    ),
                    models.Index(
                        condition=models.Q(("dismissed", True)),
                        fields=["available_at", "id"],
                        name="inbound_files_dismissed",
                    ),
                    models.Index(
                        condition=models.Q(("dismissed", True), _negated=True),
                        fields=["status", "available_at", "id"],
                        name="inbound_files_to_fetch",
                    ),
                    models.Index(
                        condition=models.Q(("retry_count__gt", 0)),
                        fields=["status", "available_at", "id"],
                        name="inbound_files_failing",
                    ),
                    models.Index(fields=["created_at"], name="inbound_files_created_at"),
                    models.Index(fields=["origin"], name="inbound_files_origin"),
                    models.Index(fields=["checksum"], name="inbound_files_checksum"),
                    models.Index(fields=["name_key"], name="inbound_files_name"),
                    models.Index(
                        condition=models.Q(("describe_at__isnull", False)),
                        fields=["describe_at"],
                        name="inbound_files_describe",
                    ),
                    models.Index(
                        condition=models.Q(("download_at__isnull", False)),
                        fields=["account", "download_at"],
                        name="inbound_files_download",
                    ),
                    models.Index(
                        condition=models.Q(("lease_expires_at__isnull", False)),
                        fields=["lease_expires_at"],
                        name="inbound_files_leased",
                    ),
                ],
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(("status__in", ["waiting", "queued", "downloading", "received", "gone"])),
                        name="inbound_files_known_status",
                    )
                ],
            },
        ),
    ]
