"""Tables and exchange files, in and out."""
