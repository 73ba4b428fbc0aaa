"""Searches for schedules, stores them, and carries them over to similar nests."""
