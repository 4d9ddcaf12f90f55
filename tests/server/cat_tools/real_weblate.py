"""A real Weblate on loopback, with no Redis and no worker."""

import json
import os
import subprocess
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import requests
from sqlalchemy import make_url

from tests.ports import reserved_port

SETTINGS = """
from weblate.settings_example import *
SITE_DOMAIN = "127.0.0.1:{port}"
SITE_URL = "http://" + SITE_DOMAIN
SECRET_KEY = "for-one-test-run"
DATABASES = {{"default": {{"ENGINE": "django.db.backends.postgresql", "NAME": {db.database!r},
                         "USER": {db.username!r}, "HOST": {db.host!r}, "PORT": {db.port}}}}}
DATA_DIR = {data!r}
CACHE_DIR, MEDIA_ROOT, STATIC_ROOT = (DATA_DIR + name for name in ("/cache", "/media", "/static"))
CACHES = {{name: {{"BACKEND": "django.core.cache.backends.locmem.LocMemCache"}} for name in ("default", "avatar")}}
CELERY_TASK_ALWAYS_EAGER, CELERY_BROKER_URL, CELERY_RESULT_BACKEND = True, "memory://", None
EMAIL_BACKEND = "django.core.mail.backends.dummy.EmailBackend"
ENABLE_AVATARS = WEBSITE_ALERTS_ENABLED = SUPPORT_STATUS_CHECK = WEBSITE_REQUIRED = False
ALLOWED_MACHINERY_DOMAINS = ["127.0.0.1"]
"""
ACCOUNTS = """
import json
from weblate.auth.models import User
names = {"admin": "Admin", "anna": "Anna Berg", "rob": "Rob Roy"}
make = User.objects.create
users = [make(username=n, full_name=f, email=n + "@example.com", is_superuser=True) for n, f in names.items()]
print(json.dumps({user.username: user.auth_token.key for user in users}))
"""


class Weblate:
    def __init__(self, url, tokens):
        self.url, self.tokens = url, tokens

    def call(self, method, path, user="admin", **options):
        headers = {"Authorization": f"Token {self.tokens[user]}"}
        response = requests.request(method, f"{self.url}/api/{path}", headers=headers, timeout=600, **options)
        assert response.ok, response.text[:2000]
        return response


@contextmanager
def running_weblate(program, database_url, folder):
    port = reserved_port()
    url, path = f"http://127.0.0.1:{port}", f"{Path(program).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"DJANGO_SETTINGS_MODULE": "weblate_here", "PYTHONPATH": str(folder), "PATH": path}
    with ExitStack() as stack:
        (folder / "weblate_here.py").write_text(
            SETTINGS.format(port=port, db=make_url(database_url), data=str(folder / "data"))
        )
        options = {"env": environment, "cwd": folder, "stderr": stack.enter_context((folder / "weblate.log").open("w"))}
        subprocess.check_output([program, "migrate", "--skip-checks"], **options)
        tokens = json.loads(subprocess.check_output([program, "shell", "-c", ACCOUNTS], **options).splitlines()[-1])
        command = [program, "runserver", f"127.0.0.1:{port}", "--noreload", "--skip-checks"]
        process = stack.enter_context(subprocess.Popen(command, stdout=subprocess.DEVNULL, **options))
        stack.callback(process.terminate)
        while process.poll() is None:
            with suppress(requests.ConnectionError):
                requests.get(f"{url}/api/", timeout=600)
                break
            time.sleep(0.5)
        assert process.poll() is None, f"Weblate did not start: see {folder}/weblate.log"
        yield Weblate(url, tokens)
