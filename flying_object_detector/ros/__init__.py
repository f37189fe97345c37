"""The nodes and their message conversions. The only part of the package that imports rclpy."""
