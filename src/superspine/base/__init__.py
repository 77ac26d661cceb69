"""What every package needs: findings, units, files, progress and workers."""
