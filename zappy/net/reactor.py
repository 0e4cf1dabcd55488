"""The reactor's type."""

from twisted.internet import interfaces


class IReactor(
    interfaces.IReactorCore,
    interfaces.IReactorFDSet,
    interfaces.IReactorFromThreads,
    interfaces.IReactorProcess,
    interfaces.IReactorSocket,
    interfaces.IReactorTCP,
    interfaces.IReactorTime,
    interfaces.IReactorUNIX,
):
    """What we use of Twisted's reactor, which has no one type of its own.

    It is for annotations only. Code that needs no more than timers takes an `IReactorTime`.
    """
