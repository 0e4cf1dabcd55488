"""TLS for listeners and for clients, from PEM files."""

import warnings
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding, load_pem_private_key
from OpenSSL import crypto
from twisted.internet import ssl
from twisted.internet.interfaces import IProtocolFactory
from twisted.protocols.tls import TLSMemoryBIOFactory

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
    pems = (each.public_bytes(Encoding.PEM) for each in read_certificates(path))
    return ssl.trustRootFromCertificates([ssl.Certificate.loadPEM(pem) for pem in pems])


def serve_tls(
    reactor: IReactor,
    factory: IProtocolFactory,
    certificate_path: Path,
    key_path: Path,
    client_authority: Path | None = None,
) -> IProtocolFactory:
    """With `client_authority`, a client may show a certificate, and then it must be a good one."""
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


def client_options(host: str, authority: Path | None) -> Any:
    """Verifies the server's ASCII name, against `authority` or else the system's authorities."""
    trust = _trust_root(authority) if authority else None
    if "_" not in host:
        try:
            return ssl.optionsForClientTLS(host, trust)
        except UnicodeError as error:
            raise UserError(f"{host!r} is no host name: {error}") from None
    # Twisted refuses to encode a name with an underscore, though it can verify one. Should these
    # attributes change, the stand-in is verified and fails, and so does a test.
    options: Any = ssl.optionsForClientTLS("stand-in.invalid", trust)
    options._hostname = options._hostnameASCII = host
    options._hostnameBytes = host.encode()
    return options


def peer_name(transport: Any) -> str | None:
    """The name in the certificate that the client showed and the handshake verified."""
    shown = transport.getPeerCertificate()
    if shown is None:
        return None
    subject = shown.to_cryptography().subject
    names = subject.get_attributes_for_oid(x509.NameOID.COMMON_NAME)
    return str(names[0].value if names else subject.rfc4514_string())
