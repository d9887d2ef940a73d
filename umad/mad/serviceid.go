package mad

// ServiceID names a service that connections are made to.
type ServiceID uint64
