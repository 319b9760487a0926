#!/bin/sh
# After the files have been put in place or removed.

profile=/etc/apparmor.d/nightdesk
if [ ! -e /opt/nightdesk/nightdesk ]; then
  [ ! -e "$profile" ] || apparmor_parser --remove "$profile" 2>/dev/null
  rm -f "$profile"
elif [ -e /etc/apparmor.d/abi/4.0 ]; then
  # An older AppArmor neither needs the profile nor can read it.
  cp /opt/nightdesk/apparmor "$profile"
  apparmor_parser --replace "$profile" 2>/dev/null
fi
rm -f /run/nightdesk-upgrading
