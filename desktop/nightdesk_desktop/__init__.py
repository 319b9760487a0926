"""The tray app. It shows and asks; the daemon decides.

Each line imports only from those below it:

    main          the `nightdesk-app` command
    shell/        the app's lifetime, the tray, and the window around the pages
    pages/        what the window shows, a module for each page
    dialogs/      windows that open over a page
    widgets/      parts that several pages or dialogs use
    connection/   the line to the daemon, and the app's copy of its state
    icons, theme, words
"""
