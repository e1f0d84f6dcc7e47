"""The user's own settings. Nothing in a repository is ever read as one."""

from msgspec import Struct, field

from codectx.documents import checked, read_toml
from codectx.errors import CodectxError
from codectx.home import config_folder
from indexers.semantic import EmbedderSettings

SETTINGS_VERSION = 1


class Settings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    version: int = SETTINGS_VERSION
    embedding: EmbedderSettings = field(default_factory=EmbedderSettings)


def load_settings() -> Settings:
    path = config_folder() / "settings.toml"
    data = read_toml(path, "settings file") if path.exists() else {}
    if data.get("version", SETTINGS_VERSION) != SETTINGS_VERSION:
        message = f"{path} has version {data['version']!r}; this codectx reads version {SETTINGS_VERSION}."
        raise CodectxError("invalid_settings", message)
    return checked(data, Settings, "invalid_settings", f"The settings file {path}")
