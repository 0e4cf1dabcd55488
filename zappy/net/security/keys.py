"""Makes a private authority, and the certificates and token that a secure server needs."""

import ipaddress
import secrets
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from cryptography.x509.oid import ExtendedKeyUsageOID

from zappy.base.errors import UserError
from zappy.base.files import write_new_file
from zappy.net.security.tls import read_certificates, read_private_key

AUTHORITY = "ca.pem"
AUTHORITY_KEY = "ca-key.pem"
SERVER = "server.pem"
TOKEN = "token"

_AUTHORITY_DAYS = 7300
# A certificate must be good at once on a computer whose clock is behind.
_CLOCK_SKEW = timedelta(days=2)
# Apple's systems refuse a server's certificate whose two dates are further apart than this.
_APPLE_DAYS = 825


class KeyFolder:
    """A folder with an authority and what it has signed. It never replaces a file."""

    def __init__(self, folder: Path) -> None:
        self.written: list[Path] = []
        self._folder = folder
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not (folder / AUTHORITY).exists():
            self._found_authority()
        self._authority = read_certificates(folder / AUTHORITY)[0]

    def add_server(self, hosts: Sequence[str], days: int) -> None:
        names = x509.SubjectAlternativeName([_alternative_name(host) for host in hosts])
        usage = x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH])
        self._issue(SERVER, "Zappy server", days, [names, usage])

    def add_operator(self, name: str, days: int) -> None:
        usage = x509.ExtendedKeyUsage([ExtendedKeyUsageOID.CLIENT_AUTH])
        self._issue(f"{name}.pem", name, days, [usage])

    def add_token(self) -> None:
        if not (self._folder / TOKEN).exists():
            self._write(TOKEN, secrets.token_urlsafe(32).encode() + b"\n", 0o600)

    def _found_authority(self) -> None:
        key = ec.generate_private_key(ec.SECP256R1())
        name = f"Zappy authority {secrets.token_hex(4)}"
        signs_only = x509.KeyUsage(False, False, False, False, False, True, True, False, False)
        builder = _builder(name, key, _AUTHORITY_DAYS, issuer=None)
        certificate = builder.add_extension(signs_only, critical=True).sign(key, hashes.SHA256())
        self._write(AUTHORITY_KEY, _key_pem(key), 0o600)
        self._write(AUTHORITY, certificate.public_bytes(Encoding.PEM), 0o644)

    def _issue(self, file: str, name: str, days: int, extensions: list[x509.ExtensionType]) -> None:
        if (self._folder / file).exists():
            return
        signer = read_private_key(self._folder / AUTHORITY_KEY)
        key = ec.generate_private_key(ec.SECP256R1())
        builder = _builder(name, key, days, self._authority.subject)
        signed_by = x509.AuthorityKeyIdentifier.from_issuer_public_key(signer.public_key())
        for extension in (signed_by, *extensions):
            builder = builder.add_extension(extension, critical=False)
        pem = builder.sign(signer, hashes.SHA256()).public_bytes(Encoding.PEM)
        self._write(file, pem + _key_pem(key), 0o600)

    def _write(self, name: str, data: bytes, mode: int) -> None:
        path = self._folder / name
        write_new_file(path, data, mode)
        self.written.append(path)


def _builder(
    name: str, key: ec.EllipticCurvePrivateKey, days: int, issuer: x509.Name | None
) -> x509.CertificateBuilder:
    """Begin a certificate. Without an issuer it is an authority's, which signs for itself."""
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, name)])
    limits = x509.BasicConstraints(ca=issuer is None, path_length=0 if issuer is None else None)
    start = datetime.now(UTC) - _CLOCK_SKEW
    span = _CLOCK_SKEW + timedelta(days)
    if days <= _APPLE_DAYS:
        # The allowance for clocks must not take it past the limit. Its last second counts too.
        span = min(span, timedelta(_APPLE_DAYS, seconds=-1))
    return (
        x509.CertificateBuilder()
        .subject_name(subject)
        .issuer_name(subject if issuer is None else issuer)
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(start)
        .not_valid_after(start + span)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
        .add_extension(limits, critical=True)
    )


def _alternative_name(host: str) -> x509.GeneralName:
    with suppress(ValueError):
        return x509.IPAddress(ipaddress.ip_address(host))
    try:
        return x509.DNSName(host.encode("idna").decode())
    except UnicodeError:
        raise UserError(f"{host!r} is neither a host name nor an IP address") from None


def _key_pem(key: ec.EllipticCurvePrivateKey) -> bytes:
    return key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
