# The browser that the workbench's tests drive.
apt_install chromium
