"""TOSA's own serialisation: flatbuffers, and the JSON that flatc makes of them."""
