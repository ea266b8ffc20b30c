# Stands in for the public busybox image, which the suite uses to kill a replica, and for the pause image.
FROM scratch
COPY busybox /bin/
RUN ["/bin/busybox", "--install", "-s", "/bin"]
ENV PATH=/bin
USER 65535:65535
CMD ["sleep", "infinity"]
