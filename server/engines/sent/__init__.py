"""What engines are sent: a segment's request, and the record of all that has left."""
