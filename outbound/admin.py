from django.contrib import admin

from outbound.models import OutboundFile

admin.site.register(OutboundFile)
