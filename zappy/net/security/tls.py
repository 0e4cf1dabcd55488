"""TLS for listeners and for clients, from PEM files."""

import warnings
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from cryptography import x509
from cryptography.hazmat.primitives.serialization import load_pem_private_key
from OpenSSL import SSL, crypto
from service_identity import CertificateError, VerificationError
from service_identity.cryptography import verify_certificate_hostname
from twisted.internet import ssl
from twisted.internet.interfaces import IOpenSSLClientConnectionCreator, IProtocolFactory
from twisted.protocols.tls import TLSMemoryBIOFactory
from zope.interface import implementer

from zappy.base.errors import UserError
from zappy.base.files import read_text
from zappy.net.reactor import IReactor


def read_certificates(path: Path) -> list[x509.Certificate]:
    try:
        return x509.load_pem_x509_certificates(read_text(path).encode())
    except ValueError:
        raise UserError(f"{path} holds no certificate in PEM form") from None


def read_private_key(path: Path) -> Any:
    try:
        return load_pem_private_key(read_text(path).encode(), password=None)
    except TypeError:
        raise UserError(f"the key in {path} has a passphrase; save it without one") from None
    except ValueError:
        raise UserError(f"{path} holds no private key in PEM form") from None


def _trust_root(path: Path) -> Any:
    certificates = map(crypto.X509.from_cryptography, read_certificates(path))
    return ssl.trustRootFromCertificates([ssl.Certificate(each) for each in certificates])


def serve_tls(
    reactor: IReactor,
    factory: IProtocolFactory,
    certificate_path: Path,
    key_path: Path,
    client_authority: Path | None = None,
) -> IProtocolFactory:
    """Wrap a factory in TLS, or raise `UserError` if the files are unusable.

    With `client_authority`, a client may show a certificate, and then it must be a good one.
    """
    certificate, *chain = read_certificates(certificate_path)
    key = read_private_key(key_path)
    if key.public_key() != certificate.public_key():
        raise UserError(f"the key in {key_path} is not that of the certificate {certificate_path}")
    if (expiry := certificate.not_valid_after_utc) < datetime.now(UTC):
        raise UserError(f"the certificate {certificate_path} expired on {expiry:%Y-%m-%d}")
    # Twisted takes only pyOpenSSL's own objects, which pyOpenSSL now warns about.
    warnings.filterwarnings("ignore", "Passing pyOpenSSL", DeprecationWarning)
    options = ssl.CertificateOptions(
        privateKey=crypto.PKey.from_cryptography_key(key),
        certificate=crypto.X509.from_cryptography(certificate),
        extraCertChain=[crypto.X509.from_cryptography(link) for link in chain],
        trustRoot=_trust_root(client_authority) if client_authority else None,
    )
    # The constructor demands a certificate wherever there is a trust root.
    options.requireCertificate = False
    wrapper = TLSMemoryBIOFactory(options, False, factory, reactor)
    wrapper.noisy = False
    return wrapper


def client_options(host: str, authority: Path | None) -> IOpenSSLClientConnectionCreator:
    """Return what verifies a server's ASCII name, against `authority` or else the system's."""
    trust = _trust_root(authority) if authority else ssl.platformTrust()
    try:
        return _NameCheck(host, trust) if "_" in host else ssl.optionsForClientTLS(host, trust)
    except UnicodeError as error:
        raise UserError(f"{host!r} is no host name: {error}") from None


@implementer(IOpenSSLClientConnectionCreator)
class _NameCheck:
    """Accepts only a trusted certificate that is valid for this name.

    Twisted refuses to verify a name with an underscore, such as Docker Compose gives.
    """

    def __init__(self, host: str, trust: Any) -> None:
        self._host = host
        self._context = ssl.CertificateOptions(trustRoot=trust).getContext()
        self._context.set_verify(SSL.VERIFY_PEER, self._verify)

    def clientConnectionForTLS(self, protocol: object) -> SSL.Connection:
        connection = SSL.Connection(self._context)
        connection.set_tlsext_host_name(self._host.encode())
        return connection

    def _verify(self, _: object, shown: crypto.X509, error: int, depth: int, ok: int) -> bool:
        try:
            if ok and depth == 0:
                verify_certificate_hostname(shown.to_cryptography(), self._host)
        except (VerificationError, CertificateError, ValueError):
            # Returning False would not name the cause. Twisted needs OpenSSL's form of an error.
            why = f"the certificate is not for the name {self._host!r}"
            raise SSL.Error([("", "", why)]) from None
        return bool(ok)


def peer_name(transport: Any) -> str | None:
    """Return the name in the certificate that the client showed and the handshake verified."""
    shown = transport.getPeerCertificate()
    if shown is None:
        return None
    subject = shown.to_cryptography().subject
    names = subject.get_attributes_for_oid(x509.NameOID.COMMON_NAME)
    return str(names[0].value if names else subject.rfc4514_string())
