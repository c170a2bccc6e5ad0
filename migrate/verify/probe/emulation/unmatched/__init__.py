"""Watch for the changes that the layer does not restore. A run that meets one cannot stand in for the old release.

Each watcher tests the condition under which its change shows, so that a call in an unchanged case goes free.
"""
