"""Grey and colour pictures, learned as their pixels."""
