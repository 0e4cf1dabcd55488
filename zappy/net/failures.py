"""Why a connection ended, in words."""

from twisted.python.failure import Failure


def tls_failure(reason: Failure) -> str | None:
    """What went wrong, if it was TLS that ended a connection."""
    if type(reason.value).__module__.startswith(("OpenSSL", "service_identity")):
        # OpenSSL's error holds a list of (library, function, reason).
        match getattr(reason.value, "args", ()):
            case ([(_, _, str(why)), *_],):
                return f"TLS failed: {why}"
        return f"TLS failed: {reason.value}"
    return None
