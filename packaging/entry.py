"""Where each of the bundle's programs starts. They differ only in their names.

`nightdesk-python` stands in for Python: it runs the daemon, its workers, and users' .py scripts.
"""

import os
import sys

BUNDLE: str = vars(sys)["_MEIPASS"]
_CERTIFICATES = ("/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/cert.pem")


def hide_bundled_libraries() -> None:
    """This process has found its libraries by now. What it starts must find the system's."""
    for name in [name for name in os.environ if name.startswith("_PYI_")]:
        del os.environ[name]
    if sys.platform == "win32":
        import ctypes

        os.add_dll_directory(BUNDLE)
        ctypes.windll.kernel32.SetDllDirectoryW(None)
    elif "LD_LIBRARY_PATH_ORIG" in os.environ:
        os.environ["LD_LIBRARY_PATH"] = os.environ.pop("LD_LIBRARY_PATH_ORIG")
    else:
        os.environ.pop("LD_LIBRARY_PATH", None)


def find_certificates() -> None:
    """The bundled OpenSSL looks where the system that built it keeps them."""
    if sys.platform != "win32" and not os.path.isdir("/usr/lib/ssl/certs"):
        own = os.path.join(BUNDLE, "certifi", "cacert.pem")
        os.environ.setdefault("SSL_CERT_FILE", next(filter(os.path.exists, (*_CERTIFICATES, own))))


def run_as_python(arguments: list[str]) -> None:
    import runpy
    import site

    del vars(sys)["frozen"]  # or multiprocessing would start its children in a way of its own
    site.setquit()
    flags = set()
    while arguments and arguments[0].startswith("-") and arguments[0] not in ("-m", "-c"):
        flags.add(flag := arguments.pop(0))
        if flag in ("-X", "-W"):
            arguments.pop(0)
    if not arguments:
        sys.exit("usage: nightdesk-python SCRIPT | -m MODULE | -c CODE")
    first = arguments[0]
    if first == "-m":
        sys.argv = arguments[1:]
    elif first == "-c":
        sys.argv = [first, *arguments[2:]]
    else:
        sys.argv = arguments
    if not flags & {"-I", "-P"}:
        sys.path.insert(0, "" if first in ("-m", "-c") else os.path.dirname(os.path.realpath(first)))
    if first == "-m":
        runpy.run_module(arguments[1], run_name="__main__", alter_sys=True)
    elif first == "-c":
        exec(arguments[1], {"__name__": "__main__"})
    else:
        runpy.run_path(first, run_name="__main__")


def main() -> int:
    # Every module is a plain file, which Python's own finder can also list.
    sys.path_hooks[:] = [hook for hook in sys.path_hooks if "Pyi" not in repr(hook)]
    sys.path_importer_cache.clear()
    hide_bundled_libraries()
    folder, file = os.path.split(os.path.realpath(sys.executable))
    name, extension = os.path.splitext(file)
    sys.executable = vars(sys)["_base_executable"] = os.path.join(folder, f"nightdesk-python{extension}")
    if name == "nightdesk-app":
        from nightdesk_desktop.main import main as run_app

        return run_app()
    if name == "nightdesk":
        from nightdesk.cli.main import main as run_command

        return run_command()
    find_certificates()
    run_as_python(sys.argv[1:])
    return 0


if __name__ == "__main__":
    sys.exit(main())
