#!/bin/sh
# Runs a command with a real NetBox on loopback, at $NETBOX_URL with $NETBOX_TOKEN.
# The database stays in .tools/netbox, as its first migration takes minutes.
set -eu
home="$PWD/.tools/netbox"
database_port=54320 redis_port=63790 web_port=18700
mkdir -p "$home/conf"

if [ ! -x "$home/venv/bin/netbox" ]; then
    python="${NETBOX_PYTHON:-$(command -v python3.12 || true)}"
    if ! "$python" -V >/dev/null 2>&1; then
        python=$(find "${PYENV_ROOT:-$HOME/.pyenv}/versions" -path '*/3.12*/bin/python3.12' | head -n 1)
    fi
    [ -n "$python" ] || { echo "NetBox needs Python 3.12; set NETBOX_PYTHON." >&2; exit 3; }
    "$python" -m venv "$home/venv"
    "$home/venv/bin/pip" install --quiet 'netbox==4.7.*'
fi

# PostgreSQL refuses to run as root.
bin=$(find /usr/lib/postgresql -name pg_ctl | sort | tail -n 1 | xargs dirname)
as_owner=""
mkdir -p "$home/database"
if [ "$(id -u)" = 0 ]; then
    as_owner="runuser -u nobody --"
    chown nobody "$home/database"
fi
[ -f "$home/database/PG_VERSION" ] ||
    $as_owner "$bin/initdb" -D "$home/database" -U netbox -A trust -E UTF8 --no-locale >/dev/null

started=""
stop() {
    # shellcheck disable=SC2086
    [ -z "$started" ] || kill $started
    $as_owner "$bin/pg_ctl" -D "$home/database" -m fast stop >/dev/null
}
trap stop EXIT
trap 'exit 130' INT TERM
$as_owner "$bin/pg_ctl" -D "$home/database" -l "$home/database/log" -w \
    -o "-h 127.0.0.1 -p $database_port -k '' -F" start >/dev/null
redis-server --bind 127.0.0.1 --port $redis_port --save '' --dir "$home" >"$home/redis.log" &
started="$!"

secret="only-for-tests-on-loopback-only-for-tests-on-loopback"
cat >"$home/conf/configuration.py" <<CONFIGURATION
ALLOWED_HOSTS = ["127.0.0.1"]
DATABASES = {"default": {"NAME": "postgres", "USER": "netbox", "HOST": "127.0.0.1", "PORT": $database_port}}
REDIS = {
    use: {"HOST": "127.0.0.1", "PORT": $redis_port, "DATABASE": number}
    for number, use in enumerate(("tasks", "caching"))
}
SECRET_KEY = "$secret"
API_TOKEN_PEPPERS = {1: "$secret"}
CENSUS_REPORTING_ENABLED = False
ISOLATED_DEPLOYMENT = True
MAX_PAGE_SIZE = 50
CONFIGURATION
export NETBOX_ROOT="$home"
"$home/venv/bin/netbox" migrate --no-input >"$home/migrate.log"

NETBOX_TOKEN=$("$home/venv/bin/netbox" shell --no-imports -c '
from users.models import Token, User
user, _ = User.objects.get_or_create(username="test", defaults={"is_superuser": True})
user.set_password("test")
user.save()
token = Token(user=user)
token.save()
print(f"nbt_{token.key}.{token.token}")' | tail -n 1)
"$home/venv/bin/gunicorn" --bind 127.0.0.1:$web_port --timeout 300 netbox.wsgi >"$home/web.log" 2>&1 &
started="$started $!"

export NETBOX_URL="http://127.0.0.1:$web_port" NETBOX_TOKEN
for _ in $(seq 60); do
    grep -q Listening "$home/web.log" && break
    sleep 1
done
"$@"
