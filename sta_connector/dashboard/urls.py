from django.urls import path

from sta_connector.dashboard.view import live

# The admin site serves these beside its home page, behind its login.
urlpatterns = [path("live/", live, name="dashboard_live")]
