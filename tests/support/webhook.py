"""Posts to the webhook of a test's own daemon."""

import http.client
import json
from urllib.parse import urlsplit


def post(hook, job, body="hi", key=None, token=None):
    connection = http.client.HTTPConnection(urlsplit(hook.url).netloc, timeout=20)
    headers = {"Authorization": f"Bearer {token or hook.token}"} | ({"Idempotency-Key": key} if key else {})
    connection.request("POST", f"/hooks/{job}", body, headers)
    with connection.getresponse() as response:
        return response.status, json.load(response)
