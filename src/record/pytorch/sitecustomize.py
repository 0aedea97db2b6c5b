"""Every Python of the job runs this, even Python 2: `record` puts its folder on PYTHONPATH."""

import os
import sys

try:
    if "PROFILEINSIGHT_RECORD_FOLDER" in os.environ and sys.hexversion >= 0x03080000:
        import profileinsight_hook

        profileinsight_hook.await_torch()
finally:
    # Run the sitecustomize that this one hides, and leave sys.path as it would have been.
    folder = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) != folder]
    ours = sys.modules.pop("sitecustomize")
    try:
        __import__("sitecustomize")
    except ImportError as error:
        if getattr(error, "name", "sitecustomize") != "sitecustomize":
            raise
    finally:
        sys.modules.setdefault("sitecustomize", ours)
