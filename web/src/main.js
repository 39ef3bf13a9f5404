document.body.append("gpusym");
