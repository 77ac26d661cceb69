"""Operations on a running network: drains, rollouts, audits and monitoring."""
