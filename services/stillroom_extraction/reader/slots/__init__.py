"""Which slot a statement speaks to. A slot lets a later statement repeat or retire it; it does not make it a fact."""
