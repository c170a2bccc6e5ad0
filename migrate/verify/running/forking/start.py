"""The script of an importer. It loads the modules beside it under a name that no program uses."""

import os
import sys

if __name__ == "__main__":
    del sys.path[0]
    sys.modules["_torch_migrate_running"] = package = type(sys)("_torch_migrate_running")
    package.__path__ = [os.path.dirname(os.path.dirname(os.path.abspath(__file__)))]
    __import__("_torch_migrate_running.forking.importer")
    # Only a fork that has become a program gets this far, and Python ends it as it would end that program.
    program = package.forking.importer.serve(int(sys.argv[1]))
    try:
        program()
    except BaseException as error:
        error.__traceback__ = error.__traceback__ and error.__traceback__.tb_next
        raise
