@"%NIGHTDESK_PYTHON%" -I -S "%~dp0notepad_file.py" %*
