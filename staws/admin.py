from django.contrib import admin

from staws.models import Account

admin.site.register(Account)
