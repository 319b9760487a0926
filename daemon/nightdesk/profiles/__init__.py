"""Settings: the installation's config.toml, profiles and providers."""
