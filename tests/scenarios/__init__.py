"""What must hold on both backends."""
