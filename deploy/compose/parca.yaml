# Where Parca keeps the debug information that agents upload.
object_storage:
  bucket:
    type: FILESYSTEM
    config:
      directory: /data
