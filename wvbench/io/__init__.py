"""Bytes and text from disks, archives and the hub, and files written safely."""
