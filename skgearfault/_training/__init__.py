"""Networks and their skorch training: the only home of torch. Import it inside ``fit``."""
