"""One Processing algorithm a module. The provider finds them by itself."""
