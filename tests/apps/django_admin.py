"""A stock Django admin in one file: `python django_admin.py FOLDER PORT USERNAME PASSWORD`."""

import sys
from pathlib import Path

import django
from django.conf import settings
from django.core.management import call_command

folder, port, username, password = sys.argv[1:]

settings.configure(
    DEBUG=True,  # serves the admin's static files
    SECRET_KEY="only-for-tests",
    ROOT_URLCONF=__name__,
    STATIC_URL="/static/",
    DATABASES={
        "default": {
            "ENGINE": "django.db.backends.sqlite3",
            "NAME": Path(folder, "django.sqlite3"),
            "OPTIONS": {"init_command": "PRAGMA synchronous=OFF"},
        }
    },
    INSTALLED_APPS=[
        f"django.contrib.{app}" for app in ("admin", "auth", "contenttypes", "sessions", "messages", "staticfiles")
    ],
    MIDDLEWARE=[
        "django.middleware.security.SecurityMiddleware",
        "django.contrib.sessions.middleware.SessionMiddleware",
        "django.middleware.common.CommonMiddleware",
        "django.middleware.csrf.CsrfViewMiddleware",
        "django.contrib.auth.middleware.AuthenticationMiddleware",
        "django.contrib.messages.middleware.MessageMiddleware",
        "django.middleware.clickjacking.XFrameOptionsMiddleware",
    ],
    TEMPLATES=[
        {
            "BACKEND": "django.template.backends.django.DjangoTemplates",
            "APP_DIRS": True,
            "OPTIONS": {
                "context_processors": [
                    "django.template.context_processors.request",
                    "django.contrib.auth.context_processors.auth",
                    "django.contrib.messages.context_processors.messages",
                ]
            },
        }
    ],
    AUTH_PASSWORD_VALIDATORS=[
        {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
        for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
    ],
    PASSWORD_HASHERS=["django.contrib.auth.hashers.MD5PasswordHasher"],  # the default takes a second a login
    # Cookies ignore ports, so two of these sites in one browser would log each other out.
    SESSION_COOKIE_NAME=f"sessionid{port}",
)
django.setup()

from django.contrib import admin  # noqa: E402 - Django's modules need the settings first
from django.contrib.auth.models import User  # noqa: E402
from django.urls import path  # noqa: E402

urlpatterns = [path("admin/", admin.site.urls)]

call_command("migrate", verbosity=0)
User.objects.create_superuser(username, f"{username}@example.com", password)
User.objects.bulk_create(
    User(username=f"user{n:03}", email=f"user{n:03}@example.com", password="!", is_active=n % 10 != 0)
    for n in range(1, 151)
)
call_command("runserver", f"127.0.0.1:{port}", use_reloader=False)
