"""An HTTP server that answers OpenAI's transcription API, and serves a page to drop recordings on."""
