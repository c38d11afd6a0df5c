"""nginx on loopback, ending TLS in front of the service as the manual says."""

import shutil
import socket
import subprocess
from contextlib import contextmanager, suppress

from tests.support import missing, wait_until

_CONFIG = """
daemon off; master_process off; pid nginx.pid; error_log stderr; events {{}}
http {{
  access_log off;
  client_body_temp_path .; proxy_temp_path .;
  fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
  server {{
    listen 127.0.0.1:{port} ssl; ssl_certificate cert.pem; ssl_certificate_key key.pem;
    location / {{
      proxy_pass {upstream}; proxy_buffering off;
      proxy_set_header Host $http_host;
      proxy_set_header X-Forwarded-Proto $scheme;
      proxy_set_header X-Forwarded-For $remote_addr;
    }}
  }}
}}
"""


@contextmanager
def behind_tls(upstream, folder):
    nginx = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
    if not nginx or not shutil.which("openssl"):
        missing("nginx or openssl is not installed")
    certify = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=x"
    subprocess.run(certify.split(), cwd=folder, check=True, capture_output=True)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    (folder / "nginx.conf").write_text(_CONFIG.format(port=port, upstream=upstream))

    def is_up():
        assert proxy.poll() is None
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return True

    with subprocess.Popen([nginx, "-e", "stderr", "-p", folder, "-c", "nginx.conf"]) as proxy:
        try:
            wait_until(is_up)
            yield f"https://127.0.0.1:{port}"
        finally:
            proxy.terminate()
