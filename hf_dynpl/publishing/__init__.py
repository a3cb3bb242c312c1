"""Publishing what training makes. The upload itself and its guards are in `models`, and so travel with a model."""
