nightdesk notepad set seen 42
echo Grüße from the café
