# The HTTPS tests make their certificates with it.
apt_install openssl
