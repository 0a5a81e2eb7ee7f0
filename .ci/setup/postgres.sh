# Debian's PostgreSQL. The tests start a cluster of their own on loopback, because they crash and restart it.
apt_install postgresql
POSTGRES_BIN=$(printf '%s\n' /usr/lib/postgresql/*/bin | sort --version-sort | tail -n 1)
export POSTGRES_BIN
